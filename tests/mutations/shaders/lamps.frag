#version 410
in Data { vec3 p; vec3 n; } i;
struct Lamp { vec3 position; vec3 color; };
uniform Lamp lamps[3];
uniform mat4 viewMatrix;
out vec4 result;
vec3 mirror(vec3 l, vec3 n) {
  return 2.0 * dot(n, l) * n - l;
}
vec3 shade(Lamp a, vec3 n, vec3 v) {
  vec3 d = a.position - i.p;
  float r2 = dot(d, d);
  vec3 l = d * inversesqrt(r2);
  float c = dot(n, l);
  if (c <= 0.0) return vec3(0);
  float s = pow(clamp(dot(mirror(l, n), v), 0.0, 1.0), 24.0);
  return a.color * (0.7 * c + s) / (1.0 + 0.02 * r2);
}
void main() {
  vec3 cam = inverse(viewMatrix)[3].xyz;
  vec3 v = normalize(cam - i.p);
  vec3 n = i.n / length(i.n);
  vec3 sum = vec3(0.03);
  for (int k = 0; k < 3; ++k)
    sum += shade(lamps[k], n, v);
  result = vec4(sum / (1.0 + dot(sum, vec3(0.2126, 0.7152, 0.0722))), 1);
}
