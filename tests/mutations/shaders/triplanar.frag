#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
uniform sampler2D normalMap;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 w = pow(abs(n), vec3(4.0));
  w /= dot(w, vec3(1.0));
  vec3 x = texture(normalMap, P.zy).xyz * 2.0 - 1.0, y = texture(normalMap, P.xz).xyz * 2.0 - 1.0, z = texture(normalMap, P.xy).xyz * 2.0 - 1.0;
  n = normalize(vec3(0, x.yx) * w.x + vec3(y.x, 0, y.y) * w.y + vec3(z.xy, 0) * w.z + n);
  float d = max(dot(n, l), 0.0);
  float s = d > 0.0 ? pow(max(dot(n, normalize(l + v)), 0.0), 32.0) : 0.0;
  o = vec4(vec3(0.05 + 0.7 * d + s), 1.0);
}
