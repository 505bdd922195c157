#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 view, projection;
out vec3 P, N;
out vec2 uv;

void main() {
  uv = aUV;
  P = aPos; N = aNormal;
  gl_Position = projection * view * vec4(aPos, 1.0);
}
