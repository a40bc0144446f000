! The C interface to COLLIER's tensor coefficients, for loops with one mass. See collier.cpp.

subroutine ampnn_collier_initialise(max_points, caches, banner_unit) bind(C)
  use iso_c_binding, only: c_int
  use collier
  implicit none
  integer(c_int), value :: max_points, caches
  integer(c_int), intent(out) :: banner_unit
  integer :: slot

  ! COLLIER's banner would land in the middle of the calling program's output.
  open(newunit=banner_unit, file='/dev/null', action='write')
  call Init_cll(max_points, max_points, '')
  call SwitchOffErrStop_cll()
  call InitCacheSystem_cll(caches, max_points)
  ! A cache that went on adapting would make a result's last digits depend on earlier points.
  do slot = 1, caches
    call SetNopt_cll(slot, 0)
  end do
end subroutine

subroutine ampnn_collier_begin_point(slot) bind(C)
  use iso_c_binding, only: c_int
  use collier
  implicit none
  integer(c_int), value :: slot

  call InitEvent_cll(slot)
end subroutine

subroutine ampnn_collier_box(invariants, mass2, coefficients) bind(C)
  use iso_c_binding, only: c_double, c_double_complex
  use collier
  implicit none
  real(c_double), intent(in) :: invariants(6)
  real(c_double), value :: mass2
  complex(c_double_complex), intent(out) :: coefficients(0:2, 0:4, 0:4, 0:4)
  complex(c_double_complex) :: poles(0:2, 0:4, 0:4, 0:4)
  complex(c_double_complex) :: masses(4)

  masses = mass2
  call D_cll(coefficients, poles, cmplx(invariants, kind=c_double), masses, 4)
end subroutine
