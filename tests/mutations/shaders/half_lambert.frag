#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
uniform sampler2D ramp;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  float h = dot(n, l) * 0.5 + 0.5;
  o = vec4(texture(ramp, vec2(h, dot(n, v))).rgb * h * h, 1.0);
}
