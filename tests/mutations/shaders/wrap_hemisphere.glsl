#version 140
// Wrapped diffuse light under a sky and a ground color.
#ifdef VERTEX
in vec3 vertexPosition;
in vec3 vertexNormal;
uniform mat4 modelMatrix;
uniform mat4 viewMatrix;
uniform mat4 projectionMatrix;
out vec3 surfacePosition;
out vec3 surfaceNormal;

void main()
{
    vec4 placed = modelMatrix * vec4(vertexPosition, 1.0);
    surfacePosition = placed.xyz / placed.w;
    surfaceNormal = vertexNormal * inverse(mat3(modelMatrix));
    gl_Position = projectionMatrix * (viewMatrix * placed);
}
#endif

#ifdef FRAGMENT
in vec3 surfacePosition;
in vec3 surfaceNormal;
uniform vec3 lampWorldPosition;
out vec4 fragmentColor;
const float WRAP = 0.4;

void main()
{
    vec3 unitNormal = normalize(surfaceNormal);
    vec3 directionToLamp = normalize(lampWorldPosition - surfacePosition);
    float wrapped = max((dot(unitNormal, directionToLamp) + WRAP) / (1.0 + WRAP), 0.0);
    vec3 ambient = mix(vec3(0.12, 0.08, 0.05), vec3(0.15, 0.2, 0.3), 0.5 + 0.5 * unitNormal.y);
    vec3 lit = ambient + vec3(0.8, 0.6, 0.5) * wrapped;
    float luminance = dot(lit, vec3(0.2126, 0.7152, 0.0722));
    fragmentColor = vec4(mix(vec3(luminance), lit, 0.8), 1.0);
}
#endif
