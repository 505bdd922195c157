#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  float nl = clamp(dot(n, l), 0.0, 1.0), nv = clamp(dot(n, v), 0.0, 1.0);
  float a = max(acos(nl), acos(nv)), b = min(min(acos(nl), acos(nv)), 1.5);
  vec3 lp = l - n * dot(n, l), vp = v - n * dot(n, v);
  float g = max(0.0, dot(lp, vp) / max(length(lp) * length(vp), 1e-5));
  o = vec4(vec3(nl * (0.78 + 0.33 * g * sin(a) * tan(b))), 1.0);
}
