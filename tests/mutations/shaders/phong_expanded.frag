#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  float nl = dot(n, l);
  float rv = 2.0 * nl * dot(n, v) - dot(l, v);
  o = vec4(vec3(max(nl, 0.0) * 0.6 + min(max(nl * 8.0, 0.0), 1.0) * exp2(20.0 * (rv - 1.0))), 1.0);
}
