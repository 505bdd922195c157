#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P, N;
out vec2 uv;
uniform float time;
void main() {
  uv = aUV;
  vec3 p = aPos + aNormal * 0.03 * sin(8.0 * aPos.y + time);
  P = (model * vec4(p, 1.0)).xyz;
  N = transpose(inverse(mat3(model))) * aNormal;
  gl_Position = projection * view * vec4(P, 1.0);
}
