#version 300 es
// WebGL 2: a spot light, with the vectors made in the vertex stage.
precision highp float;
#ifdef VERTEX
in vec4 position;
in vec3 normal;
uniform mat4 u_world;
uniform mat4 u_viewProjection;
uniform mat4 u_worldInverseTranspose;
uniform vec3 u_lightWorldPosition;
uniform vec3 u_viewWorldPosition;
out vec3 v_normal;
out vec3 v_surfaceToLight;
out vec3 v_surfaceToView;

void main() {
  vec4 surface = u_world * position;
  gl_Position = u_viewProjection * surface;
  v_normal = mat3(u_worldInverseTranspose) * normal;
  v_surfaceToLight = u_lightWorldPosition - surface.xyz;
  v_surfaceToView = u_viewWorldPosition - surface.xyz;
}
#endif

#ifdef FRAGMENT
in vec3 v_normal;
in vec3 v_surfaceToLight;
in vec3 v_surfaceToView;
uniform vec3 u_spotDirection;
uniform float u_innerLimit;
uniform float u_outerLimit;
uniform float u_shininess;
uniform vec3 u_diffuse;
out vec4 outColor;

void main() {
  vec3 n = normalize(v_normal);
  vec3 toLight = normalize(v_surfaceToLight);
  vec3 halfVector = normalize(toLight + normalize(v_surfaceToView));
  float cone = smoothstep(u_outerLimit, u_innerLimit, dot(toLight, -normalize(u_spotDirection)));
  float lambert = max(dot(n, toLight), 0.0);
  float gloss = pow(max(dot(n, halfVector), 0.0), u_shininess);
  gloss *= step(0.0001, lambert);
  outColor.rgb = u_diffuse * 0.1 + cone * (u_diffuse * lambert + 0.4 * gloss);
  outColor.a = 1.0;
}
#endif
