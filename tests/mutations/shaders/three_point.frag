#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 fill = normalize(vec3(-l.x, 0.3, -l.z));
  o = vec4(vec3(0.7 * max(dot(n, l), 0.0) + 0.2 * max(dot(n, fill), 0.0) + 0.1 * abs(dot(n, v))), 1.0);
}
