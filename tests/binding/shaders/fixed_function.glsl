// Fixed-function state for three lights, each a direction or a point by its w.
varying vec3 P, N;
#ifdef VERTEX
void main() {
    P = vec3(gl_ModelViewMatrix * gl_Vertex);
    N = gl_NormalMatrix * gl_Normal;
    gl_Position = ftransform();
}
#endif
#ifdef FRAGMENT
void main() {
    vec3 n = normalize(N);
    vec4 sum = gl_FrontLightModelProduct.sceneColor;
    for (int i = 0; i < 3; i++) {
        vec3 l = gl_LightSource[i].position.xyz - P * gl_LightSource[i].position.w;
        float d = length(l);
        l /= d;
        float reach = 1.0 / (gl_LightSource[i].constantAttenuation
            + gl_LightSource[i].linearAttenuation * d + gl_LightSource[i].quadraticAttenuation * d * d);
        float nl = max(dot(n, l), 0.0);
        float s = pow(max(dot(n, normalize(l - normalize(P))), 0.0), gl_FrontMaterial.shininess);
        sum += gl_FrontLightProduct[i].ambient + reach * gl_FrontLightProduct[i].diffuse * nl;
        if (nl > 0.0) sum += reach * gl_LightSource[i].specular * gl_FrontMaterial.specular * s;
    }
    gl_FragColor = sum;
}
#endif
