#version 330
// No name says anything, and the lighting is done in tangent space.
#ifdef VERTEX
in vec3 a0, a1, a2;
in vec2 a3;
uniform mat4 u0, u1;
uniform mat3 u2;
uniform vec3 u3, u4;
out vec3 o0, o1;
out vec2 o2;
void main() {
    vec4 q = u1 * vec4(a2, 1.0);
    vec3 z = normalize(u2 * a0), x = normalize(mat3(u1) * a1);
    x = normalize(x - dot(x, z) * z);
    mat3 f = mat3(x, cross(z, x), z);
    o0 = (u4 - q.xyz) * f;
    o1 = (u3 - q.xyz) * f;
    o2 = a3;
    gl_Position = u0 * q;
}
#endif
#ifdef FRAGMENT
uniform sampler2D s0, s1;
uniform vec3 u5, u6, u7, u8;
uniform float u9;
in vec3 o0, o1;
in vec2 o2;
out vec4 o;
void main() {
    vec3 z = normalize(texture(s0, o2).xyz * 2.0 - 1.0), x = normalize(o1);
    float c = max(dot(z, x), 0.0);
    float e = c > 0.0 ? pow(max(dot(z, normalize(x + normalize(o0))), 0.0), u9) : 0.0;
    o = vec4(texture(s1, o2).rgb * (u8 + u5 * u6 * c) + u5 * u7 * e, 1.0);
}
#endif
