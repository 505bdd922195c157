#version 120
// A normal map under a constant light, with the frame made in the fragment stage.
varying vec3 normal;
varying vec4 tangent;

#ifdef VERTEX
attribute vec4 Tangent;

void main()
{
    normal = gl_NormalMatrix * gl_Normal;
    tangent = vec4(mat3(gl_ModelViewMatrix) * Tangent.xyz, Tangent.w);
    gl_TexCoord[0] = gl_MultiTexCoord0;
    gl_Position = ftransform();
}
#endif

#ifdef FRAGMENT
uniform sampler2D bumpTexture;

void main()
{
    vec3 m = 2.0 * texture2D(bumpTexture, gl_TexCoord[0].st).rgb - 1.0;
    vec3 n = normalize(normal);
    vec3 t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    vec3 b = cross(n, t) * tangent.w;
    vec3 bumped = normalize(m.x * t + m.y * b + m.z * n);
    float lit = max(dot(bumped, normalize(vec3(1.0, 1.0, 1.5))), 0.0);
    gl_FragColor = vec4(vec3(0.1 + 0.8 * lit), 1.0);
}
#endif
