#version 150
in vec3 in_Position, in_Normal;
in vec4 in_Tangent;
in vec2 in_UV;
uniform mat4 uModel, uView, uProj;
out vec3 wP, wN, wT, wB;
out vec2 st;
void main() {
  vec4 w = uModel * vec4(in_Position, 1.0);
  wP = w.xyz;
  wN = normalize(transpose(inverse(mat3(uModel))) * in_Normal);
  wT = normalize(mat3(uModel) * in_Tangent.xyz);
  wB = cross(wN, wT) * in_Tangent.w;
  st = in_UV;
  gl_Position = uProj * (uView * w);
}
