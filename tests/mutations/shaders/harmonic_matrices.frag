#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
uniform mat4 shR, shG, shB;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec4 q = vec4(n, 1.0);
  o = vec4(dot(q, shR * q), dot(q, shG * q), dot(q, shB * q), 1.0);
}
