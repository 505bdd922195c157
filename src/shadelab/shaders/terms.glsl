#define TERM 0  // 1, 2 or 3 shows the ambient, diffuse or specular term alone.

vec3 sumOfTerms(vec3 ambient, vec3 diffuse, vec3 specular, vec3 emitted) {
#if TERM == 1
    return ambient;
#elif TERM == 2
    return diffuse;
#elif TERM == 3
    return specular;
#else
    return ambient + diffuse + specular + emitted;
#endif
}
