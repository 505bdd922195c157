#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 view, projection;
out vec3 P, N;
out vec2 uv;
uniform vec4 orientation;
uniform vec3 translation;
vec3 rot(vec4 q, vec3 x) { return x + 2.0 * cross(q.xyz, cross(q.xyz, x) + q.w * x); }
void main() {
  uv = aUV;
  P = rot(orientation, aPos) + translation;
  N = rot(orientation, aNormal);
  gl_Position = projection * view * vec4(P, 1.0);
}
