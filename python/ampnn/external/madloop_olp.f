C     The BLHA functions that ampnn's client calls, around one process
C     of MadLoop. Its parameters are fixed in param_card.dat.

      SUBROUTINE OLP_START(CONTRACT, STATUS) BIND(C, NAME='OLP_Start')
      USE ISO_C_BINDING
      IMPLICIT NONE
      CHARACTER(KIND=C_CHAR) CONTRACT(*)
      INTEGER(C_INT) STATUS
      CALL SETPARA('param_card.dat')
      STATUS = 1
      END

      SUBROUTINE OLP_SET(KEY, RE, IM, STATUS)
     $  BIND(C, NAME='OLP_SetParameter')
      USE ISO_C_BINDING
      IMPLICIT NONE
      CHARACTER(KIND=C_CHAR) KEY(*)
      REAL(C_DOUBLE) RE, IM
      INTEGER(C_INT) STATUS
      STATUS = 0
      END

      SUBROUTINE OLP_EVALUATE(LABEL, MOMENTA, MU, RESULTS, ACCURACY)
     $  BIND(C, NAME='OLP_EvalSubProcess2')
      USE ISO_C_BINDING
      IMPLICIT NONE
      INCLUDE 'nexternal.inc'
      INCLUDE 'coupl.inc'
      INTEGER(C_INT) LABEL
      REAL(C_DOUBLE) MOMENTA(0:4, NEXTERNAL), MU, RESULTS(4), ACCURACY
      REAL*8 P(0:3, NEXTERNAL)
      REAL*8, ALLOCATABLE :: ANSWER(:, :), PRECISIONS(:)
      INTEGER ORDERS, CODE
      CALL ML5_0_GET_ANSWER_DIMENSION(ORDERS)
      ALLOCATE(ANSWER(0:3, 0:ORDERS), PRECISIONS(0:ORDERS))
      P = MOMENTA(0:3, :)
      MU_R = MU
      CALL UPDATE_AS_PARAM()
      CALL ML5_0_SLOOPMATRIX_THRES(P, ANSWER, -1D0, PRECISIONS, CODE)
      RESULTS = ANSWER(3:0:-1, 0)
      ACCURACY = PRECISIONS(0)
C     Codes from 400 mean that quadruple precision did not help either.
      IF (CODE .GE. 400) ACCURACY = 1
      END
