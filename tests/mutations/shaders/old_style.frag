#version 120
varying vec4 front, back;
void main() { gl_FragColor = gl_FrontFacing ? front : back; }
