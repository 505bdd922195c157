#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;

void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec3 c = vec3(0.79, 0.44, 0.54) * 0.886 + 1.023 * (vec3(0.39, 0.35, 0.6) * n.y - vec3(0.34, 0.18, 0.27) * n.z - vec3(0.29, 0.06, -0.01) * n.x)
    + 0.429 * vec3(0.21, -0.05, -0.3) * (n.x * n.x - n.y * n.y) + 0.858 * vec3(-0.11, -0.05, -0.12) * n.x * n.y;
  o = vec4(c + mix(vec3(0.1, 0.05, 0), vec3(0, 0.1, 0.2), 0.5 + 0.5 * dot(n, vec3(0, 1, 0))), 1.0);
}
