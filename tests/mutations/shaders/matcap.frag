#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
uniform sampler2D matcap;
uniform mat4 view;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 r = mat3(view) * reflect(-v, n);
  float m = 2.0 * length(r + vec3(0, 0, 1)) + 1e-5;
  o = vec4(texture(matcap, r.xy / m + 0.5).rgb, 1.0);
}
