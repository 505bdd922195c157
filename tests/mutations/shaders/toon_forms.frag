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
  float lit = smoothstep(0.0, 0.02, nl);
  float s = step(0.98, dot(n, normalize(l + v))) * lit;
  float rim = smoothstep(0.7, 0.72, (1.0 - dot(v, n)) * pow(max(nl, 0.0), 0.1));
  o = vec4(vec3(0.3, 0.5, 0.9) * (0.3 + ceil(max(nl, 0.0) * 3.0) / 3.0 + s + rim) * step(0.2, dot(n, v)), 1.0);
}
