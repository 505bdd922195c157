#version 330 core
in vec4 vPosition;
in vec4 vNormal;
uniform mat4 M, V, P;
uniform vec4 lightPosWorld;
out vec4 fN, fL, fE;
void main() {
  mat4 MV = V * M;
  vec4 pos = MV * vPosition;
  vec4 lp = V * lightPosWorld;
  fN = vec4((transpose(inverse(MV)) * vec4(vNormal.xyz, 0.0)).xyz, 0.0);
  fL = lp - pos;
  fE = vec4(0.0, 0.0, 0.0, 1.0) - pos;
  gl_Position = P * pos;
}
