#version 120
// Lighting in object space, under a "modelview" that holds the whole MVP.
varying vec3 P, N;
#ifdef VERTEX
attribute vec3 vertex, normal;
uniform mat4 modelview;
void main() {
    P = vertex;
    N = normal;
    gl_Position = modelview * vec4(vertex, 1.0);
}
#endif
#ifdef FRAGMENT
uniform vec4 lightPos;
uniform vec3 eyePos, La, Ld, Ls, Ka, Kd;
uniform vec4 Ks;
uniform bool showNormals;
void main() {
    vec3 n = normalize(N), l = normalize(lightPos.w == 0.0 ? lightPos.xyz : lightPos.xyz - P);
    float nl = max(dot(n, l), 0.0);
    vec3 r = 2.0 * dot(n, l) * n - l;
    float s = nl > 0.0 ? pow(max(dot(r, normalize(eyePos - P)), 0.0), Ks.w) : 0.0;
    gl_FragColor = vec4(showNormals ? n : La * Ka + Ld * Kd * nl + Ls * Ks.rgb * s, 1.0);
}
#endif
