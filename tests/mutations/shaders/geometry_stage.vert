#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P0, N0;
out vec2 uv0;

void main() {
  uv0 = aUV;
  P0 = (model * vec4(aPos, 1.0)).xyz;
  N0 = transpose(inverse(mat3(model))) * aNormal;
  gl_Position = projection * view * vec4(P0, 1.0);
}
