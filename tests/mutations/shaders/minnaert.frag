#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 0.001);
  o = vec4(vec3(nl * pow(nl * nv, 0.6)), 1.0);
}
