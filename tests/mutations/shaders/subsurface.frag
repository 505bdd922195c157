#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 t = normalize(l + n * 0.3);
  float back = pow(clamp(dot(v, -t), 0.0, 1.0), 4.0);
  float rim = pow(1.0 - clamp(dot(n, v), 0.0, 1.0), 3.0) * max(dot(-l, v), 0.0);
  o = vec4(vec3(0.6) * max(dot(n, l), 0.0) + vec3(0.8, 0.2, 0.1) * back + rim, 1.0);
}
