#version 330 core
in vec3 aPos;
in vec3 aNormal;
in vec2 aUV;
uniform mat4 model, view, projection;
out vec3 P, N;
out vec2 uv;
uniform float time;
vec3 rot(vec4 q, vec3 x) { return x + 2.0 * cross(q.xyz, cross(q.xyz, x) + q.w * x); }
void main() {
  uv = aUV;
  vec4 q = vec4(normalize(vec3(1, 1, 0)) * sin(time + 0.7), cos(time + 0.7));
  P = (model * vec4(rot(q, aPos), 1.0)).xyz;
  N = transpose(inverse(mat3(model))) * rot(q, aNormal);
  gl_Position = projection * view * vec4(P, 1.0);
}
