#version 330 core
in vec3 n_, v_, p_;
uniform vec3 lightPosition, albedo;
uniform float roughness;
out vec4 o;
void main() {
  vec3 N = normalize(n_);
  vec3 V = normalize(v_);
  vec3 L = normalize(lightPosition - p_);
  vec3 H = normalize(V + L);
  float NoL = max(dot(N, L), 0.0);
  float NoV = max(dot(N, V), 1e-4);
  float NoH = max(dot(N, H), 0.0);
  float a2 = max(pow(roughness, 4.0), 1e-3);
  float q = NoH * NoH * (a2 - 1.0) + 1.0;
  float F = 0.04 + 0.96 * pow(clamp(1.0 - dot(V, H), 0.0, 1.0), 5.0);
  float G = 0.25 / max(mix(NoL, 1.0, 0.2) * mix(NoV, 1.0, 0.2), 1e-4);
  vec3 c = (albedo / 3.1416 + a2 / (3.1416 * q * q) * F * G) * NoL * 3.0;
  o = vec4(pow(c, vec3(1.0 / 2.2)), 1.0);
}
