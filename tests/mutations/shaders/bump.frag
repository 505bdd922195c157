#version 150
in vec3 wP, wN, wT, wB;
in vec2 st;
uniform sampler2D uNormalMap, uAlbedo;
uniform vec3 uLightPos, uCameraPos;
out vec4 c;
void main() {
  vec3 m = texture(uNormalMap, st).xyz;
  m = 2.0 * m - vec3(1.0);
  mat3 frame = mat3(normalize(wT), normalize(wB), normalize(wN));
  vec3 n = normalize(frame * m);
  vec3 l = normalize(uLightPos - wP);
  vec3 e = normalize(uCameraPos - wP);
  float kd = max(0.0, dot(n, l));
  float ks = sign(kd) * pow(max(0.0, dot(reflect(-e, n), l)), 30.0);
  c = vec4(texture(uAlbedo, st).rgb * (0.1 + kd) + ks, 1.0);
}
