#version 330 core
in vec4 fN, fL, fE;
uniform vec4 AmbientProduct, DiffuseProduct, SpecularProduct;
uniform float Shininess;
out vec4 color;
void main() {
  vec4 N = normalize(fN);
  vec4 L = normalize(fL);
  vec4 E = normalize(fE);
  vec4 H = normalize(L + E);
  vec4 d = max(dot(L, N), 0.0) * DiffuseProduct;
  vec4 s = pow(max(dot(N, H), 0.0), Shininess) * SpecularProduct;
  if (dot(L, N) < 0.0) s = vec4(0.0);
  color = vec4((AmbientProduct + d + s).rgb, 1.0);
}
