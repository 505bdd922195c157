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
  vec3 t = normalize(normalize(T.xyz) + 0.1 * n);
  float th = dot(t, normalize(l + v));
  float s = pow(sqrt(max(1.0 - th * th, 0.0)), 80.0) * smoothstep(-1.0, 0.0, th);
  float d = clamp(dot(n, l), 0.0, 1.0);
  o = vec4(vec3(0.4, 0.2, 0.1) * mix(0.25, 1.0, d) + s * d, 1.0);
}
