#version 330 core
// Two-sided lighting in fog, with a switch between two highlights.
#ifdef VERTEX
layout(location = 0) in vec4 vPosition;
layout(location = 1) in vec3 vNormal;
uniform mat4 ModelView, Projection;
out vec3 fN, fP;

void main()
{
    vec4 eye = ModelView * vPosition;
    fP = eye.xyz;
    fN = mat3(transpose(inverse(ModelView))) * vNormal;
    gl_Position = Projection * eye;
}
#endif

#ifdef FRAGMENT
in vec3 fN, fP;
uniform vec4 LightPosition;
uniform vec3 DiffuseProduct, SpecularProduct, AmbientProduct, FogColor;
uniform float FogDensity;
uniform bool UseBlinn;
out vec4 fColor;

void main()
{
    vec3 N = normalize(gl_FrontFacing ? fN : -fN);
    vec3 E = -normalize(fP);
    vec3 L = LightPosition.w == 0.0 ? LightPosition.xyz : LightPosition.xyz - fP;
    L = normalize(L);
    float Kd = max(dot(L, N), 0.0);
    float Ks;
    if (UseBlinn) {
        vec3 H = normalize(L + E);
        Ks = pow(max(dot(N, H), 0.0), 40.0);
    } else {
        vec3 R = reflect(-L, N);
        Ks = pow(max(dot(R, E), 0.0), 10.0);
    }
    if (dot(L, N) < 0.0) Ks = 0.0;
    vec3 lit = AmbientProduct + Kd * DiffuseProduct + Ks * SpecularProduct;
    float clear = exp(-FogDensity * length(fP));
    fColor = vec4(mix(FogColor, lit, clamp(clear, 0.0, 1.0)), 1.0);
}
#endif
