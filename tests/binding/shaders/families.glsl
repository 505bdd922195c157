#version 410 core
// A sun, parallel arrays of point lights with flags, fog, a shadow map and skinning.
#ifdef VERTEX
in vec3 a_position, a_normal;
in vec4 a_weights;
in ivec4 a_joints;
uniform mat4 u_model, u_view, u_proj, u_bones[8], u_sunViewProj;
out vec3 P, N;
out vec4 inSun;
void main() {
    mat4 skin = a_weights.x * u_bones[a_joints.x] + a_weights.y * u_bones[a_joints.y];
    vec4 p = u_model * skin * vec4(a_position, 1.0);
    P = (u_view * p).xyz;
    N = transpose(inverse(mat3(u_view * u_model * skin))) * a_normal;
    inSun = u_sunViewProj * p;
    gl_Position = u_proj * u_view * p;
}
#endif
#ifdef FRAGMENT
uniform mat4 u_view;
uniform vec3 u_sunDir, u_sunColor, u_pointPos[2], u_pointColor[2], u_pointAtt[2];
uniform bool u_pointOn[2];
uniform vec3 u_ambient, u_ka, u_kd, u_ks, u_haze;
uniform float u_shininess, u_clear, u_opaque;
uniform sampler2D u_depths;
in vec3 P, N;
in vec4 inSun;
out vec4 color;
vec3 reflected(vec3 l) {
    vec3 n = normalize(N);
    float nl = max(dot(n, l), 0.0);
    float s = pow(max(dot(n, normalize(l + normalize(-P))), 0.0), u_shininess);
    return u_kd * nl + (nl > 0.0 ? u_ks * s : vec3(0.0));
}
void main() {
    vec3 at = 0.5 + 0.5 * inSun.xyz / inSun.w;
    float seen = texture(u_depths, at.xy).r < at.z ? 0.0 : 1.0;
    vec3 sum = u_ambient * u_ka + seen * u_sunColor * reflected(normalize(mat3(u_view) * u_sunDir));
    for (int i = 0; i < 2; i++) {
        if (!u_pointOn[i]) continue;
        vec3 l = (u_view * vec4(u_pointPos[i], 1.0)).xyz - P;
        float d = length(l);
        sum += u_pointColor[i] * reflected(l / d) / (u_pointAtt[i].x + u_pointAtt[i].y * d + u_pointAtt[i].z * d * d);
    }
    color = vec4(mix(u_haze, sum, clamp((u_opaque - length(P)) / (u_opaque - u_clear), 0.0, 1.0)), 1.0);
}
#endif
