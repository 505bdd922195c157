#version 330 core
// For each fragment shader that has no vertex shader of its own.
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P, N;
out vec2 uv;

void main() {
  uv = aUV;
  P = (model * vec4(aPos, 1.0)).xyz;
  N = transpose(inverse(mat3(model))) * aNormal;
  gl_Position = projection * view * vec4(P, 1.0);
}
