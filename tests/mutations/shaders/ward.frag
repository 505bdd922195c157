#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
in vec4 T;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 t = normalize(T.xyz - n * dot(n, T.xyz)), b = cross(n, t), h = normalize(l + v);
  float nl = dot(n, l), nv = dot(n, v), x = dot(h, t) / 0.1, y = dot(h, b) / 0.4;
  float s = 0.0;
  if (nl > 0.0 && nv > 0.0) s = sqrt(nl / nv) * exp(-2.0 * (x * x + y * y) / (1.0 + dot(h, n)));
  o = vec4(vec3(0.5 * max(nl, 0.0) + s), 1.0);
}
