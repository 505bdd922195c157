#version 330 core
layout(location=0) in vec3 a;
layout(location=1) in vec3 b;
uniform mat4 m1, m2;
out vec3 q, r;
void main() {
  r = inverse(transpose(mat3(m1))) * b;
  q = vec3(m1 * vec4(a, 1));
  gl_Position = m2 * m1 * vec4(a, 1);
}
