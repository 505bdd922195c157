#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  float h = 0.01 * sin(uv.x * 60.0) * sin(uv.y * 60.0);
  vec3 sx = dFdx(P), sy = dFdy(P), r1 = cross(sy, n), r2 = cross(n, sx);
  float det = dot(sx, r1);
  n = normalize(abs(det) * n - sign(det) * (dFdx(h) * r1 + dFdy(h) * r2));
  float d = max(dot(n, l), 0.0);
  float s = d > 0.0 ? pow(max(dot(n, normalize(l + v)), 0.0), 32.0) : 0.0;
  o = vec4(vec3(0.05 + 0.7 * d + s), 1.0);
}
