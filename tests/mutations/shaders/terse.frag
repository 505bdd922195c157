varying vec3 n;void main(){vec3 m=normalize(n),l=normalize(vec3(.3,.5,1));float d=dot(m,l);gl_FragColor=vec4(vec3(max(d,0.)*.6+step(0.,d)*pow(max(0.,reflect(-l,m).z),20.)),1);}
