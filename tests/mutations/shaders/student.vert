#version 130
in vec3 vertex, normal;
uniform mat4 MVP, M, V;
uniform vec3 LightPosition_worldspace;
out vec3 Nc, Lc, Ec;
void main() {
  gl_Position = MVP * vec4(vertex, 1);
  vec3 pc = (V * M * vec4(vertex, 1)).xyz;
  Ec = vec3(0, 0, 0) - pc;
  vec3 lc = (V * vec4(LightPosition_worldspace, 1)).xyz;
  Lc = lc + Ec;
  mat3 m = mat3(V * M);
  Nc = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
}
