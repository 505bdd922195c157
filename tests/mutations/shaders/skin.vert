#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P, N;
out vec2 uv;
in ivec4 joints;
in vec4 weights;
uniform mat4 bones[32];
void main() {
  uv = aUV;
  mat4 k = mat4(0.0);
  for (int i = 0; i < 4; i++) k += weights[i] * bones[joints[i]];
  P = (model * vec4((k * vec4(aPos, 1.0)).xyz, 1.0)).xyz;
  N = transpose(inverse(mat3(model))) * (mat3(k) * aNormal);
  gl_Position = projection * view * vec4(P, 1.0);
}
