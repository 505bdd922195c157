#version 100
// Gooch's cool-to-warm shading, which uses the whole range of the cosine.
precision highp float;
varying vec3 vN;

#ifdef VERTEX
attribute vec3 aVertex;
attribute vec3 aNormal;
uniform mat4 uMVMatrix;
uniform mat4 uPMatrix;
uniform mat3 uNMatrix;

void main() {
    gl_Position = uPMatrix * (uMVMatrix * vec4(aVertex, 1.0));
    vN = uNMatrix * aNormal;
}
#endif

#ifdef FRAGMENT
const vec3 KEY = vec3(0.6, 0.0, 0.8);

void main() {
    float t = (1.0 + dot(normalize(vN), KEY)) * 0.5;
    vec3 tone = mix(vec3(0.0, 0.05, 0.45), vec3(0.9, 0.75, 0.2), t);
    gl_FragColor = vec4(tone, 1.0);
}
#endif
