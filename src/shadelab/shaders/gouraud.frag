#version 330 core
// Gouraud shading: applies the material and its maps to the light that the vertices gathered.

in vec3 vAmbient;
in vec3 vFrontDiffuse;
in vec3 vFrontSpecular;
in vec3 vBackDiffuse;
in vec3 vBackSpecular;

#include "color.glsl"

#include "material.glsl"

void main() {
    vec3 diffuse = gl_FrontFacing ? vFrontDiffuse : vBackDiffuse;
    vec3 specular = gl_FrontFacing ? vFrontSpecular : vBackSpecular;
    fragColor = shade(vAmbient, diffuse, specular);
}
