#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 view, projection;
out vec3 P, N;
out vec2 uv;
layout(location=4) in mat4 instanceMatrix;
void main() {
  uv = aUV;
  P = (instanceMatrix * vec4(aPos, 1.0)).xyz;
  N = transpose(inverse(mat3(instanceMatrix))) * aNormal;
  gl_Position = projection * view * vec4(P, 1.0);
}
