attribute vec3 aPosition, aNormal;
attribute vec4 aTangent;
attribute vec2 aTexCoord;
uniform mat4 uModelView, uProjection;
uniform mat3 uNormalMatrix;
uniform vec3 uLightPosView;
varying vec3 tL, tV;
varying vec2 tc;
void main() {
  vec3 n = normalize(uNormalMatrix * aNormal);
  vec3 t = normalize((uModelView * vec4(aTangent.xyz, 0.0)).xyz);
  vec3 b = aTangent.w * cross(n, t);
  mat3 tbn = mat3(t, b, n);
  vec3 p = (uModelView * vec4(aPosition, 1.0)).xyz;
  tL = (uLightPosView - p) * tbn;
  tV = -p * tbn;
  tc = aTexCoord;
  gl_Position = uProjection * uModelView * vec4(aPosition, 1.0);
}
