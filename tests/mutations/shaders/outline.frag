#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  o = vec4(0, 0, 0, 1);
}
