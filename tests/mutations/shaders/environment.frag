#version 330 core
in vec3 N, P;
uniform samplerCube sky;
uniform mat4 view;
out vec4 o;
void main() {
  vec3 n = normalize(N);
  vec3 i = normalize(P);
  mat3 back = transpose(mat3(view));
  vec3 a = texture(sky, back * reflect(i, n)).rgb;
  vec3 b = texture(sky, back * refract(i, n, 0.66)).rgb;
  float f = 0.04 + 0.96 * pow(clamp(1.0 + dot(i, n), 0.0, 1.0), 5.0);
  o = vec4(mix(b, a, f), 1.0);
}
