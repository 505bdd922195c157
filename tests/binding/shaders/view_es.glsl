// GLSL ES 100 in view space, with the eye at the origin and a spot whose cone is in degrees.
precision mediump float;
varying vec3 vPos, vNormal;
#ifdef VERTEX
attribute vec3 aVertex, aNorm;
uniform mat4 uMVMatrix, uPMatrix;
uniform mat3 uNMatrix;
void main() {
    vec4 p = uMVMatrix * vec4(aVertex, 1.0);
    vPos = p.xyz;
    vNormal = uNMatrix * aNorm;
    gl_Position = uPMatrix * p;
}
#endif
#ifdef FRAGMENT
uniform vec3 uLightPos, uSpotAxis, uLightColor, uKa, uKd, uKs, uFalloff;
uniform float uAmbientStrength, uLightPower, uGloss, uWide, uNarrow;
void main() {
    vec3 toLight = uLightPos - vPos, n = normalize(vNormal), l = normalize(toLight);
    float d = length(toLight), nl = max(dot(l, n), 0.0);
    float rim = cos(radians(uWide));
    float cone = clamp((dot(-l, normalize(uSpotAxis)) - rim) / (cos(radians(uNarrow)) - rim), 0.0, 1.0);
    float s = nl > 0.0 ? pow(max(dot(reflect(-l, n), normalize(-vPos)), 0.0), uGloss) : 0.0;
    float reach = uLightPower * cone / dot(uFalloff, vec3(1.0, d, d * d));
    gl_FragColor = vec4(uLightColor * (uAmbientStrength * uKa + reach * (uKd * nl + uKs * s)), 1.0);
}
#endif
