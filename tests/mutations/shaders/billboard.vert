#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P, N;
out vec2 uv;

void main() {
  uv = aUV;
  vec3 right = vec3(view[0][0], view[1][0], view[2][0]);
  vec3 up = vec3(view[0][1], view[1][1], view[2][1]);
  P = model[3].xyz + right * aPos.x + up * aPos.y;
  N = cross(right, up);
  gl_Position = projection * view * vec4(P, 1.0);
}
