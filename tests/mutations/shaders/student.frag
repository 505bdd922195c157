#version 130
in vec3 Nc, Lc, Ec;
out vec4 color;
void main() {
  vec3 n = normalize(Nc);
  vec3 l = normalize(Lc);
  float cosTheta = clamp(dot(n, l), 0, 1);
  vec3 E = normalize(Ec);
  vec3 R = reflect(-l, n);
  float cosAlpha = clamp(dot(E, R), 0, 1);
  color = vec4(0.1 + vec3(0.7, 0.2, 0.2) * cosTheta + cosTheta * pow(cosAlpha, 5), 1);
}
