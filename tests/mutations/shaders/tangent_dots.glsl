#version 120
// Lighting in tangent space, reached by dot products.
varying vec3 lightVec;
varying vec3 eyeVec;
varying vec2 st;

#ifdef VERTEX
attribute vec4 vTangent;

void main()
{
    vec3 n = normalize(gl_NormalMatrix * gl_Normal);
    vec3 t = normalize(mat3(gl_ModelViewMatrix) * vTangent.xyz);
    vec3 b = vTangent.w * cross(n, t);
    vec3 p = vec3(gl_ModelViewMatrix * gl_Vertex);
    vec3 l = gl_LightSource[0].position.xyz - p;
    lightVec = vec3(dot(l, t), dot(l, b), dot(l, n));
    vec3 e = -p;
    eyeVec = vec3(dot(e, t), dot(e, b), dot(e, n));
    st = gl_MultiTexCoord0.xy;
    gl_Position = gl_ModelViewProjectionMatrix * gl_Vertex;
}
#endif

#ifdef FRAGMENT
uniform sampler2D colorMap;
uniform sampler2D normalMap;

void main()
{
    vec3 bump = normalize((texture2D(normalMap, st).xyz - 0.5) * 2.0);
    vec3 L = normalize(lightVec);
    vec3 E = normalize(eyeVec);
    float kd = max(dot(L, bump), 0.0);
    float ks = kd > 0.0 ? pow(clamp(dot(reflect(-L, bump), E), 0.0, 1.0), 20.0) : 0.0;
    gl_FragColor = vec4(texture2D(colorMap, st).rgb * (0.1 + kd) + 0.4 * ks, 1.0);
}
#endif
