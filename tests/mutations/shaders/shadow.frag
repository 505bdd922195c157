#version 330 core
in vec3 P, N;
in vec2 uv;
uniform vec3 lightPos, cameraPos;
out vec4 o;
uniform sampler2DShadow shadowMap;
uniform mat4 lightViewProj;
void main() {
  vec3 n = normalize(N);
  vec3 l = normalize(lightPos - P);
  vec3 v = normalize(cameraPos - P);
  vec4 sc = lightViewProj * vec4(P + n * 0.02 * (1.0 - dot(n, l)), 1.0);
  sc.xyz = sc.xyz / sc.w * 0.5 + 0.5;
  float bias = min(0.005 * tan(acos(clamp(dot(n, l), 0.01, 1.0))), 0.01);
  float vis = texture(shadowMap, vec3(sc.xy, sc.z - bias));
  float d = max(dot(n, l), 0.0);
  float s = d > 0.0 ? pow(max(dot(n, normalize(l + v)), 0.0), 32.0) : 0.0;
  o = vec4(vec3(0.05 + 0.7 * d + s), 1.0);
  o.rgb *= 0.2 + 0.8 * vis;
}
