#version 330
// Marble and lighting both in object space: the light and the eye are brought to the model.
#ifdef VERTEX
in vec3 P;
in vec3 N;
uniform mat4 model, view, proj;
uniform vec3 lightPosWorld, eyePosWorld;
out vec3 localP, localN, localLight, localEye;

void main() {
    mat4 undo = inverse(model);
    localLight = (undo * vec4(lightPosWorld, 1.0)).xyz;
    localEye = (undo * vec4(eyePosWorld, 1.0)).xyz;
    localP = P;
    localN = N;
    gl_Position = proj * (view * (model * vec4(P, 1.0)));
}
#endif

#ifdef FRAGMENT
in vec3 localP, localN, localLight, localEye;
out vec4 result;

vec3 marble(vec3 at) {
    float vein = sin(9.0 * at.x + 2.0 * sin(5.0 * at.y) + dot(at, at));
    return mix(vec3(0.35, 0.3, 0.3), vec3(0.9), sqrt(abs(vein)));
}

void main() {
    vec3 n = normalize(localN);
    vec3 l = normalize(localLight - localP);
    vec3 h = normalize(l + normalize(localEye - localP));
    float diffuse = max(dot(n, l), 0.0);
    float shine = float(diffuse > 0.0) * pow(max(dot(n, h), 0.0), 14.0);
    result = vec4(marble(localP) * (0.1 + diffuse) + 0.3 * shine, 1.0);
}
#endif
