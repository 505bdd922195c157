#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  o = vec4(vec3(0.2, 0.6, 0.1) * max(dot(n, l), 0.0) + vec3(0.2, 0.3, 0.0) * max(dot(-n, l), 0.0), 1.0);
}
